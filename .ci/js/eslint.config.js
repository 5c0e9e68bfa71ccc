import js from "@eslint/js";
import globals from "globals";

import { rules } from "./rules.js";

export default [js.configs.recommended, { languageOptions: { globals: globals.browser }, rules }];
