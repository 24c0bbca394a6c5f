import { confirmedScriptFault } from './babel.js';
import { jsonFileFault, tomlFault, yamlFault } from './data.js';
import type { Fault } from './fault.js';
import { goFault } from './go.js';
import { isJson, jsonFault } from './json.js';
import { pythonFault } from './python.js';
import { rustFault } from './rust.js';
import { SCRIPT_FILE } from './script-tokens.js';

/** It throws when it cannot judge the text, as for very deep nesting. */
type Parser = (text: string, path: string) => Fault | undefined | Promise<Fault | undefined>;

/** None needs a toolchain or runs a program. Each loads its library when it is first used. */
const PARSERS: [RegExp, Parser][] = [
  [SCRIPT_FILE, confirmedScriptFault],
  [/\.py[iw]?$/, pythonFault],
  [/\.go$/, goFault],
  [/\.rs$/, rustFault],
  [/\.jsonc?$/, jsonFileFault],
  [/\.ipynb$/, (text) => (text === '' || isJson(text) ? undefined : jsonFault(text, { lenient: false }))],
  [/\.ya?ml$/, yamlFault],
  [/\.toml$/, tomlFault],
];

export function parserFor(path: string): ((text: string) => ReturnType<Parser>) | undefined {
  const name = path.replace(/\.\w+$/, (extension) => extension.toLowerCase());
  const parser = PARSERS.find(([names]) => names.test(name))?.[1];
  return parser && ((text) => parser(text, name));
}
