import type { ErrorTable } from './recovery.js';

export const gitErrors = {} as const satisfies ErrorTable;
