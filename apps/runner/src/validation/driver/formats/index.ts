import type { FormatName } from '../plan.js';
import { cargo } from './cargo.js';
import { cmake } from './cmake.js';
import { declared } from './declared.js';
import type { Format } from './format.js';
import { go, gofmt } from './go.js';
import { gradle } from './gradle.js';
import { make } from './make.js';
import { maven } from './maven.js';
import { node } from './node.js';
import { pytest, unittest } from './python-tests.js';
import { mypy, ruff } from './python.js';

export const FORMATS: Record<FormatName, Format> = {
  node,
  pytest,
  unittest,
  ruff,
  mypy,
  cargo,
  go,
  gofmt,
  make,
  cmake,
  maven,
  gradle,
  declared,
};
