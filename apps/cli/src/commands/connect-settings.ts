import { resolve } from 'node:path';
import type { RunnerSettings } from '../../../runner/src/config/runner-settings.js';
import type { Folder } from '../locations.js';
import { type PolicyOptions, folderSettings } from './folder-runner.js';
import { PairingFile } from './pairing.js';

export interface ConnectOptions extends PolicyOptions {
  code?: string;
  key?: string;
  keyFile?: string;
  clientId?: string;
  data?: string;
}

/** The runner that `farhand connect` starts. Without a key among the options, an earlier pairing supplies one. */
export async function connectSettings(url: string, folder: Folder, options: ConnectOptions): Promise<RunnerSettings> {
  const { code, key, keyFile, clientId = folder.clientId, data } = options;
  const link = { server_url: url, client_id: clientId, token: key, token_file: keyFile && resolve(keyFile) };
  const settings = folderSettings(folder, options, link);
  if (key !== undefined || keyFile !== undefined) return settings;
  const file = new PairingFile(url, folder, data);
  const pairing = await (code === undefined ? file.read() : file.enrol(code, clientId));
  return pairing ? { ...settings, client_id: pairing.client_id, token: pairing.token } : settings;
}
