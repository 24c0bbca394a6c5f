import type { ErrorTable } from './recovery.js';

export const searchErrors = {} as const satisfies ErrorTable;
