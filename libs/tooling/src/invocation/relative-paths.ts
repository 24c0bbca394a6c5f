import { relativeTo } from '@farhand/protocol';
import type { Fields } from '../fields.js';

const HOLDS_PATHS = /^(paths?|to_path|cwd|default_cwd|files|outputs|(in|ex)clude_globs)$/;
/** Lists whose items are ours. Any other object may be a plugin's or a workflow's own data. */
const HOLDS_ITEMS = /^(items|changes|queries|test)$/;

/** Makes the absolute paths that lie in a project relative to it, as when one is pasted from a stack trace. */
export function withRelativePaths(input: Fields, root: string): Fields {
  const convert = (name: string, value: unknown): unknown => {
    if (Array.isArray(value)) return value.map((item) => convert(name, item));
    if (typeof value === 'string') return HOLDS_PATHS.test(name) ? relativeTo(root, value) : value;
    return HOLDS_ITEMS.test(name) && typeof value === 'object' && value
      ? withRelativePaths(value as Fields, root)
      : value;
  };
  return Object.fromEntries(Object.entries(input).map(([name, value]) => [name, convert(name, value)]));
}
