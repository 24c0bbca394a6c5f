import { type Command, InvalidArgumentError } from 'commander';

export interface ListenOptions {
  host?: string;
  port?: number;
}

export function withListenOptions(command: Command): Command {
  return command
    .option('--host <host>', 'address to listen on (default: 127.0.0.1)')
    .option('--port <port>', 'port to listen on; 0 takes any free one (default: 8080)', parsePort);
}

/** The flags, else the `ADDR` setting. */
export function listenAddress({ host, port }: ListenOptions, setting: string): Required<ListenOptions> {
  const colon = setting.lastIndexOf(':');
  return {
    host: host ?? setting.slice(0, colon).replace(/^\[|\]$/g, ''),
    port: port ?? Number(setting.slice(colon + 1)),
  };
}

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError('It must be a number from 0 to 65535.');
  return Number(text);
}
