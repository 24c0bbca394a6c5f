import { expect, test } from '@jest/globals';
import { Logger } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { Database } from '@farhand/database';
import { Retention } from '@farhand/retention';
import { folder } from '../../support/folders.js';
import { ServerSettings } from '../../../apps/server/src/settings/server-settings.js';
import { createServer } from '../../../apps/server/src/start-server.js';
import { MIGRATIONS } from '../../../apps/server/src/migrations/index.js';

Logger.overrideLogger(['error']);

async function withServer(use) {
  const app = await createServer({ settings: new ServerSettings(), dataDir: folder() });
  try {
    // The schema builder needs SQLite's one connection to itself.
    await app.get(Retention).sweep();
    await use(app.get(DataSource), app.get(Database));
  } finally {
    await app.close();
  }
}

test('the migrations build exactly the tables that the entities describe', () =>
  withServer(async (source) => {
    const { upQueries } = await source.driver.createSchemaBuilder().log();
    expect(source.entityMetadatas.length).toBeGreaterThan(5);
    expect(upQueries.map(({ query }) => query)).toEqual([]);
  }));

test('every migration can be undone', () =>
  withServer(async (source) => {
    for (let left = MIGRATIONS.length; left > 0; left--) await source.undoLastMigration();
    const tables = await source.query(
      "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
    );
    expect(tables).toEqual([{ name: 'migrations' }]);
  }));

test("a write that reported success survives another caller's rollback", () =>
  withServer(async (source, database) => {
    const ref = (number) => ({ ownerId: 'owner', kind: 'p', number, target: `project ${number}` });
    const writes = Array.from({ length: 20 }, (_, number) =>
      number % 2 === 0
        ? database.write((manager) => manager.insert('short_refs', ref(number)))
        : database.transaction([], async (manager) => {
            await manager.insert('short_refs', ref(number));
            throw new Error('roll back');
          }),
    );
    const acknowledged = (await Promise.allSettled(writes)).flatMap(({ status }, number) =>
      status === 'fulfilled' ? [number] : [],
    );
    const stored = await source.query("SELECT number FROM short_refs WHERE kind <> '' ORDER BY number");
    expect(acknowledged).toEqual([0, 2, 4, 6, 8, 10, 12, 14, 16, 18]);
    expect(stored.map(({ number }) => number)).toEqual(acknowledged);
  }));
