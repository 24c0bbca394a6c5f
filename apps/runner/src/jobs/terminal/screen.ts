import xterm, { type IMarker } from '@xterm/headless';

export const COLUMNS = 120;
export const ROWS = 40;
/** Output is taken in pieces that cannot scroll further than the terminal remembers. */
const PIECE_BYTES = 2048;
const ALTERNATE_SCREEN_MODES = [47, 1047, 1049];
const REDRAWN = '[screen redrawn]\n';

/**
 * A terminal's screen as a log, which can only grow. A line is logged when it scrolls away or is about to be cleared,
 * and the rest when `flush` is called. Text that was added to is continued, and text that was overwritten is logged
 * again. Wrapped rows are joined, so that a secret stays in one piece for the mask to find.
 */
export class Screen {
  private readonly terminal = new xterm.Terminal({
    cols: COLUMNS,
    rows: ROWS,
    scrollback: PIECE_BYTES + ROWS,
    allowProposedApi: true,
    logLevel: 'off',
  });
  /** What the log has of the lines that are still on each of the two screens. The last line may be unfinished. */
  private readonly logged = { normal: [''], alternate: [''] };
  /** The last row that has scrolled away and been logged. */
  private passed?: IMarker;
  /** The start of a line whose first rows have scrolled away. */
  private carried = '';
  private isMidLine = false;

  /** `answer` gets the terminal's replies to a program's questions, such as where the cursor is. */
  constructor(
    private readonly log: (text: string) => void,
    answer: (text: string) => void,
  ) {
    const { parser } = this.terminal;
    this.terminal.onData(answer);
    // Each of these returns false, so that the terminal then does what the sequence says.
    parser.registerCsiHandler({ final: 'J' }, ([mode]) => {
      const { type, cursorX, cursorY } = this.terminal.buffer.active;
      if (type === 'normal' && (mode === 2 || mode === 3 || cursorX + cursorY === 0)) this.flush();
      return false;
    });
    for (const final of ['h', 'l']) {
      parser.registerCsiHandler({ prefix: '?', final }, (modes) => {
        if (ALTERNATE_SCREEN_MODES.some((mode) => modes.includes(mode))) this.leave();
        return false;
      });
    }
    parser.registerEscHandler({ final: 'c' }, () => {
      this.leave();
      [this.logged.normal, this.passed, this.carried] = [[''], undefined, ''];
      return false;
    });
  }

  /** Whether the program has asked for the other form of the arrow keys. */
  get wantsApplicationKeys(): boolean {
    return this.terminal.modes.applicationCursorKeysMode;
  }

  /** Resolves once the screen shows all that was written. */
  write(bytes: Uint8Array): Promise<void> {
    for (let at = 0; at < bytes.length; at += PIECE_BYTES)
      this.terminal.write(bytes.subarray(at, at + PIECE_BYTES), () => this.logScrolled());
    return new Promise((resolve) => this.terminal.write('', resolve));
  }

  /** Brings the log up to what the screen shows. */
  flush(): void {
    this.logScrolled();
    const { type, baseY, cursorY } = this.terminal.buffer.active;
    let end = baseY + ROWS;
    const least = type === 'normal' ? baseY + cursorY + 1 : 1;
    while (end > least && this.row(end - 1).trim() === '') end--;
    const lines = this.lines(baseY, end).map((line) => line.trimEnd());
    if (lines.every((line) => line === '') && this.logged[type].some((line) => line !== '')) {
      this.endLine();
    } else this.logChange(this.logged[type], lines, type === 'alternate');
    this.logged[type] = lines;
  }

  private leave(): void {
    this.flush();
    this.endLine();
    this.logged.alternate = [''];
  }

  private logScrolled(): void {
    const { type, baseY, cursorY } = this.terminal.buffer.active;
    // A marker whose row was erased is at -1.
    const from = (this.passed?.line ?? -1) + 1;
    if (type !== 'normal' || from >= baseY) return;
    const lines = this.lines(from, baseY);
    this.carried = this.isWrapped(baseY) ? (lines.pop() ?? '') : '';
    this.passed?.dispose();
    this.passed = this.terminal.registerMarker(-cursorY - 1);
    for (const line of lines) this.logWhole(line.trimEnd());
    if (this.carried.length > PIECE_BYTES * COLUMNS) this.logCarried();
  }

  /** For the top line, which can no longer change. */
  private logWhole(line: string): void {
    const { normal } = this.logged;
    if (normal.length > 1 && normal[0] === line) {
      normal.shift();
      return;
    }
    this.logChange(normal, [line, ''], false);
    this.logged.normal = [''];
  }

  /** A line without an end must not fill the memory. */
  private logCarried(): void {
    this.logChange(this.logged.normal, [this.carried], false);
    [this.logged.normal, this.carried] = [[''], ''];
  }

  private logChange(before: string[], now: string[], isFullScreen: boolean): void {
    const [old, text] = [before.join('\n'), now.join('\n')];
    // Only the cursor has moved up.
    if (text.trimEnd() === old.trimEnd() && text.length <= old.length) return;
    if (text.startsWith(old)) {
      this.print(text.slice(old.length));
      return;
    }
    const changed = now.findIndex((line, at) => line !== before[at]);
    const first = isFullScreen ? 0 : changed < 0 ? now.length - 1 : changed;
    this.endLine();
    const isOneLine = !isFullScreen && before.slice(first + 1).every((line) => line === '');
    this.print((isOneLine ? '' : REDRAWN) + now.slice(first).join('\n'));
  }

  private lines(from: number, to: number): string[] {
    const lines = [this.terminal.buffer.active.type === 'normal' ? this.carried : ''];
    for (let y = from; y < to; y++)
      lines.push((y === from || this.isWrapped(y) ? (lines.pop() ?? '') : '') + this.row(y));
    return lines;
  }

  private row(y: number): string {
    return this.terminal.buffer.active.getLine(y)?.translateToString(true) ?? '';
  }

  private isWrapped(y: number): boolean {
    return this.terminal.buffer.active.getLine(y)?.isWrapped ?? false;
  }

  private endLine(): void {
    if (this.isMidLine) this.print('\n');
  }

  private print(text: string): void {
    if (text === '') return;
    this.isMidLine = !text.endsWith('\n');
    this.log(text);
  }
}
