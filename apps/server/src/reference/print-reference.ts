import { ToolRegistry } from '@farhand/tooling';
import { Logger } from '@nestjs/common';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ServerSettings } from '../settings/server-settings.js';
import { createServer } from '../start-server.js';
import { toolReference } from './tool-reference.js';

Logger.overrideLogger(['error']);
const dataDir = mkdtempSync(join(tmpdir(), 'farhand-reference-'));
try {
  const app = await createServer({ settings: new ServerSettings(), dataDir });
  const registry = app.get(ToolRegistry);
  process.stdout.write(toolReference(registry.all(), registry.all('workflows')));
  await app.close();
} finally {
  rmSync(dataDir, { recursive: true });
}
