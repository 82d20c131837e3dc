const dark = matchMedia("screen and (prefers-color-scheme: dark)");
dark.onchange = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.onchange();
// Making a bandit comes first, and the routes for operators last.
const place = (route) => (route.get("method") === "put" ? 0 : route.get("path").startsWith("/v1") ? 1 : 2);
SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#routes",
  operationsSorter: (a, b) => place(a) - place(b),
  tryItOutEnabled: true,
  validatorUrl: null,
});
