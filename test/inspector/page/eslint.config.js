// Run from the project's root, with --config, so that it covers the page and all the tests.
import js from "@eslint/js";
import globals from "globals";

const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "createContextualFragment", "srcdoc"];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-alert": "error",
      "no-cond-assign": ["error", "always"],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-multi-assign": "error",
      "no-nested-ternary": "error",
      "no-sequences": ["error", { allowInParentheses: false }],
      "no-shadow": "error",
      "no-unused-expressions": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...MARKUP.map((property) => ({ property, message: "Data is never HTML." })),
      ],
    },
  },
  {
    files: ["lib/inspector/page/**"],
    languageOptions: { globals: globals.browser },
    rules: { "no-console": "error", "no-return-assign": ["error", "always"] },
  },
  // Some of a test's functions run in the browser.
  { files: ["test/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
