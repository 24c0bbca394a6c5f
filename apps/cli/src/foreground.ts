import { once } from 'node:events';
import { Environment } from './environment.js';

export interface Foreground {
  environment: Environment;
  /** Registers a started part, to be closed in reverse order. If its `ended` settles, the command ends. */
  keep: <Part extends Closable>(part: Part) => Part;
}

interface Closable {
  close(): Promise<void>;
  ended?: Promise<void>;
}

/** Runs `start`, stays up until SIGINT, SIGTERM or a part's end, closes the parts, and exits. */
export async function runInForeground(start: (foreground: Foreground) => Promise<void>): Promise<void> {
  const environment = new Environment();
  const { startLogging } = await import('./logging.js');
  startLogging(environment.get('LOG_LEVEL'));

  const parts: Closable[] = [];
  try {
    await new Promise<unknown>((stop, fail) => {
      for (const signal of ['SIGINT', 'SIGTERM']) once(process, signal).then(stop, fail);
      const keep: Foreground['keep'] = (part) => {
        parts.unshift(part);
        part.ended?.then(stop, fail);
        return part;
      };
      start({ environment, keep }).catch(fail);
    });
  } finally {
    for (const part of parts) await part.close();
  }
  process.exit(0);
}

/** Says that the command is ready: one JSON line for a program, or text for a person. */
export function announce(asJson: boolean | undefined, facts: object, text: string): void {
  console.log(asJson ? JSON.stringify(facts) : text);
}
