// What the app's forms cannot do alone: dropping files, progress, memory and charts on demand.
(() => {
  const MEMORY = "rotting.choices.1"; // As in _app/memory.py.
  const { workspace, query, memoryKey, outdatedKey, mostRemembered } = document.querySelector("h1").dataset;
  const GONE = "The app has stopped, or the files have been removed. Reload this page.";

  function remembered() {
    try {
      return localStorage.getItem(MEMORY)?.split("\n").filter(Boolean) ?? [];
    } catch {
      return []; // The browser may forbid storage.
    }
  }

  // This account's line gives way to these.
  function remember(...lines) {
    const others = remembered().filter((line) => ![memoryKey, outdatedKey].includes(line.split("?")[0]));
    try {
      localStorage.setItem(MEMORY, [...lines, ...others].slice(0, mostRemembered).join("\n"));
    } catch {}
  }

  // Once for each step: going back to an earlier plan is no new choice.
  function keepChoices() {
    const isReturn = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
    if (!isReturn && !history.state?.isKept) remember(`${memoryKey}?${query}`);
    history.replaceState({ isKept: true }, "");
  }

  // An amount means nothing under another measure.
  function followPlanBy(list) {
    const show = () => (document.getElementById("unit").textContent = list.selectedOptions[0].dataset.unit);
    list.onchange = () => {
      const { amount } = list.form.elements;
      amount.value = list.selectedOptions[0].defaultSelected ? amount.defaultValue : "";
      show();
    };
    list.form.addEventListener("reset", () => setTimeout(show));
  }

  function acceptFiles(form) {
    const input = form.elements.exports;
    const { mostBytes, tooLarge, mostFiles, tooMany } = form.dataset;
    input.onchange = () => {
      const files = [...input.files];
      const bytes = files.reduce((sum, file) => sum + file.size, 0);
      const refusal = bytes > mostBytes ? tooLarge : files.length > mostFiles ? tooMany : "";
      Object.assign(document.getElementById("refusal"), { textContent: refusal, hidden: !refusal });
      if (refusal) input.value = "";
      else if (files.length) form.requestSubmit();
    };
    form.onformdata = ({ formData }) => {
      for (const line of remembered()) formData.append("remembered", line);
    };
    // Anywhere on the page, or a near miss would open the file in its place.
    for (const name of ["dragover", "dragleave", "drop"]) {
      addEventListener(name, (event) => {
        event.preventDefault();
        form.classList.toggle("dragging", name === "dragover");
        if (name !== "drop") return;
        input.files = event.dataTransfer.files;
        input.onchange();
      });
    }
  }

  async function followProgress(bar) {
    const label = document.getElementById("stage");
    try {
      for (;;) {
        const answer = await fetch(`${workspace}/progress${location.search}`);
        const { done, stage, fraction } = answer.ok ? await answer.json() : { done: true };
        if (done) return location.reload();
        if (label.textContent !== stage) label.textContent = stage;
        if (fraction === null) bar.removeAttribute("value");
        else bar.value = fraction;
      }
    } catch {
      label.textContent = GONE;
    }
  }

  async function loadDetails({ target: details }) {
    if (!details.open || !details.dataset.src || details.dataset.loaded) return;
    const answer = await fetch(`${details.dataset.src}&${query}`).catch(() => null);
    if (answer?.ok) {
      details.lastElementChild.innerHTML = await answer.text();
      details.dataset.loaded = "yes";
    } else details.lastElementChild.textContent = GONE;
  }

  function leadToSearch(button) {
    button.hidden = false;
    button.onclick = () => {
      const search = document.querySelector("#every [type=search]");
      search.scrollIntoView();
      search.focus();
    };
  }

  if (memoryKey) keepChoices();
  document.querySelector("#afresh")?.addEventListener("click", () => remember());
  document.querySelectorAll("select[name=plan_by]").forEach(followPlanBy);
  document.querySelectorAll("#find").forEach(leadToSearch);
  document.querySelectorAll("#add").forEach(acceptFiles);
  document.querySelectorAll("progress").forEach(followProgress);
  document.addEventListener("toggle", loadDetails, true);
  for (const form of document.querySelectorAll("[data-busy]")) {
    const output = form.querySelector("output");
    form.addEventListener("submit", () => (output.value = form.dataset.busy));
    // A page that comes back whole still holds what was typed for the next plan.
    addEventListener("pageshow", ({ persisted }) => {
      if (persisted) form.reset();
      output.value = "";
    });
  }
  if (workspace) setInterval(() => fetch(`${workspace}/keep`, { method: "POST" }).catch(() => {}), 60_000);
})();
