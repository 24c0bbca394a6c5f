import type { FormatName } from '../plan.js';
import { cargo } from './cargo.js';
import { declared } from './declared.js';
import type { Format } from './format.js';
import { go, gofmt } from './go.js';
import { node } from './node.js';
import { mypy, pytest, ruff } from './python.js';

export const FORMATS: Record<FormatName, Format> = { node, pytest, ruff, mypy, cargo, go, gofmt, declared };
