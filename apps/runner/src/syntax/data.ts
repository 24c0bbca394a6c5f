import { type Fault, faultAt } from './fault.js';
import { isJson, jsonFault } from './json.js';

const ALWAYS_STRICT = /(^|\/)(package|package-lock|npm-shrinkwrap|composer)\.json$/;
const JSON_WITH_COMMENTS =
  /\.jsonc$|(^|\/)(\.(vscode|devcontainer|zed)\/|(\.[^/]*|[^/]*([tj]sconfig|settings)[^/]*|(deno|turbo|nx|project|biome|tslint|typedoc|rush|api-extractor|devcontainer|wrangler|renovate|cspell|angular|language-configuration)\.json)$)/i;
/** The rest of this parser's errors are about things that common parsers accept, such as a repeated key. */
const TOLERATED_IN_YAML = /must be sufficiently indented|Comments must be separated|at most 1024 chars/;

export function jsonFileFault(text: string, path: string): Fault | undefined {
  if (isJson(text)) return undefined;
  if (ALWAYS_STRICT.test(path)) return jsonFault(text, { lenient: false });
  // Empty files, and those with a value on each line, often go by this extension too.
  if (text.split('\n').every((line) => /^\s*(\/\/.*)?$/.test(line) || (/^[[{]/.test(line) && isJson(line))))
    return undefined;
  // Whoever writes a comment knows a reader that takes it.
  return jsonFault(text, { lenient: JSON_WITH_COMMENTS.test(path) || /(^|\s)\/[/*]/.test(text) });
}

export async function yamlFault(text: string): Promise<Fault | undefined> {
  const { parseAllDocuments } = await import('yaml');
  const documents = parseAllDocuments(text, { uniqueKeys: false, prettyErrors: false, schema: 'failsafe' });
  const [error] = [...documents].flatMap(({ errors }) => errors.filter(({ code }) => code !== 'TAG_RESOLVE_FAILED'));
  if (!error || (TOLERATED_IN_YAML.test(error.message) && isBalanced(text))) return undefined;
  // libyaml lets a quoted text go on at any indentation.
  if (/^Missing closing ["']quote/.test(error.message) && text.split(error.message[16] ?? '').length % 2 === 1)
    return undefined;
  return faultAt(text, error.pos[0], error.message);
}

export async function tomlFault(text: string): Promise<Fault | undefined> {
  const { TomlError, parse } = await import('smol-toml');
  try {
    parse(text, { integersAsBigInt: 'asNeeded' });
    return undefined;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    return {
      line: error.line,
      column: error.column,
      cause: error.message.replace(/^Invalid TOML document: |\n[^]*/g, ''),
    };
  }
}

function isBalanced(text: string): boolean {
  return text.split(/[[{]/).length === text.split(/[\]}]/).length;
}
