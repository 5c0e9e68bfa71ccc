// Names come from strangers, so no script may turn a string into markup.
const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Use textContent or DOM methods, so that text stays text.",
}));

export const rules = {
  eqeqeq: "error",
  "no-eval": "error",
  "no-restricted-properties": ["error", ...markup],
  "no-var": "error",
  "prefer-const": "error",
};
