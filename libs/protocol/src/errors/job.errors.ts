import type { ErrorTable } from './recovery.js';

export const jobErrors = {} as const satisfies ErrorTable;
