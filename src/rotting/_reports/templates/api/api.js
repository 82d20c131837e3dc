const dark = matchMedia("screen and (prefers-color-scheme: dark)");
dark.onchange = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.onchange();
// The three steps of a first try come first, and the routes for operators last.
function place(route) {
  const step = ["open_bandit", "choose", "reward"].indexOf(route.getIn(["operation", "operationId"]));
  return step >= 0 ? step : route.get("path").startsWith("/v1") ? 3 : 4;
}
SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#routes",
  operationsSorter: (a, b) => place(a) - place(b),
  tryItOutEnabled: true,
  validatorUrl: null,
});
