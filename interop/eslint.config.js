// Paths are relative to the root of the repository, where interop/run starts eslint.
const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
    js.configs.recommended,
    {files: ['interop/**/*.js'], languageOptions: {sourceType: 'commonjs', globals: globals.node}},
    {files: ['server/**/*.js'], languageOptions: {sourceType: 'module', globals: globals.browser}},
];
