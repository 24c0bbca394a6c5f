import { z } from 'zod';
import { clip } from '../text.js';

const SHOWN_ISSUES = 4;

/** One line naming each field that failed a schema, such as `items[0].path: required`. */
export function describeIssues({ issues }: z.ZodError): string {
  const shown = issues.slice(0, SHOWN_ISSUES).map(({ path, message }) => {
    const problem = /received undefined$/.test(message) ? 'required' : message.replace(/^Invalid input: /, '');
    return clip(path.length > 0 ? `${z.core.toDotPath(path)}: ${problem}` : problem, 240);
  });
  if (issues.length > SHOWN_ISSUES) shown.push(`and ${issues.length - SHOWN_ISSUES} more`);
  return shown.join('; ');
}
