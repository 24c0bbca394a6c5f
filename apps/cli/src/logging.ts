import { DomainError } from '@farhand/protocol';
import { ConsoleLogger, type LogLevel, Logger } from '@nestjs/common';

const LEVELS: Record<string, LogLevel[]> = {
  error: ['fatal', 'error'],
  warn: ['fatal', 'error', 'warn'],
  info: ['fatal', 'error', 'warn', 'log'],
  debug: ['fatal', 'error', 'warn', 'log', 'debug'],
};

/** Nest narrates its own start, and repeats errors that reach the command line anyway. */
const NEST_CONTEXTS = new Set([
  'NestFactory',
  'InstanceLoader',
  'RoutesResolver',
  'RouterExplorer',
  'NestApplication',
  'WebSocketsController',
  'ExceptionHandler',
]);

class StderrLogger extends ConsoleLogger {
  protected override printMessages(
    ...[messages, context, level, , ...rest]: Parameters<ConsoleLogger['printMessages']>
  ): void {
    if (!NEST_CONTEXTS.has(context ?? '')) super.printMessages(messages, context, level, 'stderr', ...rest);
  }
}

/** Logs go to stderr, since stdout is for the `--json` line: as text for a terminal, and as JSON lines otherwise. */
export function startLogging(level = 'info'): void {
  const logLevels = LEVELS[level.toLowerCase()];
  if (!logLevels)
    throw new DomainError(
      'invalid_arguments',
      'FARHAND_LOG_LEVEL must be error, warn, info or debug.',
      'Correct the setting and start again.',
    );
  // A log on a full disk, or in a pipe that nobody reads any more, must not end the process.
  process.stderr.on('error', () => undefined);
  Logger.overrideLogger(new StderrLogger({ logLevels, prefix: 'farhand', json: !process.stderr.isTTY }));
}
