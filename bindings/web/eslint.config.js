import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

import { rules } from "../../.ci/js/rules.js";

export default typescript.config(
  { ignores: ["dist", "generated"] },
  js.configs.recommended,
  { rules },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  // The tests run in Node.js, and hand functions to pages.
  { files: ["**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
);
