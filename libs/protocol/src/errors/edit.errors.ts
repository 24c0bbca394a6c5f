import type { ErrorTable } from './recovery.js';

export const editErrors = {} as const satisfies ErrorTable;
