import type { ErrorTable } from './recovery.js';

export const validationErrors = {} as const satisfies ErrorTable;
