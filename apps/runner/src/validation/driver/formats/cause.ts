const FRAME = /^\s*(at |\.\.\. \d+ more|File ")/;

/**
 * A failure's words on one line, without stack frames. A signature takes only the first lines of its text, and a test
 * that goes on after one failed check may report a new one at any point.
 */
export function wholeCause(text: string): string {
  return text
    .split('\n')
    .filter((line) => line.trim() && !FRAME.test(line))
    .reduce((cause, line) => `${cause} ${line.trim()}`, 'said:');
}
