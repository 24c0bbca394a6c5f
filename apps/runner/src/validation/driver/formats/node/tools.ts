import { bun } from './bun.js';
import { eslint, tsc } from './checkers.js';
import { script } from './early-exit.js';
import { jest } from './jest.js';
import { mocha } from './mocha.js';
import { nodeRunner } from './node-runner.js';
import { nx, turbo, wireit } from './task-runners.js';
import type { Tool } from './tool.js';
import { vitest } from './vitest.js';

/** These give no report. Knowing them keeps the tools that their tests start from being counted. */
const other: Tool = { programs: ['ava', 'jasmine', 'tap', 'playwright'] };

/** By the extension of their reports. */
export const TOOLS: Record<string, Tool> = {
  node: nodeRunner,
  ...{ jest, vitest, mocha, bun, script, other },
  ...{ eslint, tsc, turbo, nx, wireit },
};
