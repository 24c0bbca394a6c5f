import { expect, test } from '@jest/globals';
import { NestFactory } from '@nestjs/core';
import { folder } from '../../../test/support/folders.js';
import { Database } from './database.js';
import { DatabaseModule } from './database.module.js';

test('writes that are queued when the server stops are made before the connection closes', async () => {
  const app = await NestFactory.createApplicationContext(DatabaseModule.forRoot({ dataDir: folder() }, []), {
    logger: false,
  });
  const database = app.get(Database);
  await database.write((manager) => manager.query('CREATE TABLE numbers (n integer)'));
  const writes = Promise.allSettled(
    Array.from({ length: 50 }, (_, n) =>
      database.write((manager) => manager.query('INSERT INTO numbers VALUES (?)', [n])),
    ),
  );
  await app.close();
  expect((await writes).filter(({ status }) => status === 'rejected')).toEqual([]);
});
