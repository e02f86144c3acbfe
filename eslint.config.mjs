import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["target/", "**/dist/"] },
  { files: ["**/*.{js,mjs}"], extends: [js.configs.recommended], languageOptions: { globals: globals.node } },
  { files: ["runner/serve/src/web/**", "tests/page/**"], languageOptions: { globals: globals.browser } },
  {
    files: ["packages/**/*.ts"],
    extends: [js.configs.recommended, typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  // Generated. Each kind of id has a name of its own, though all are strings.
  { files: ["packages/**/protocol.ts"], rules: { "@typescript-eslint/no-duplicate-type-constituents": "off" } },
);
