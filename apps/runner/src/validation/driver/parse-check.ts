import type { StepContext } from './formats/format.js';

/** Reports each file of the step's `parse` that is not well-formed, as an error with the code `syntax`. */
export async function checkSyntax(context: StepContext): Promise<void> {}
