import { type DynamicModule, Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import type { DataSource, DataSourceOptions } from 'typeorm';
import { Database } from './database.js';
import { type Location, connectionOptions } from './driver.js';
import { Lookups } from './lookups.js';
import { type Migrations, connect, migrate } from './migrate.js';
import { cancelOverdueStatements } from './overdue.js';
import { giveUpOnSilence } from './silence.js';

@Module({ providers: [Database, Lookups], exports: [Database, Lookups] })
export class DatabaseModule {
  static forRoot(location: Location, migrations: Migrations): DynamicModule {
    const serving = { ...connectionOptions(location, { isServing: true }), migrations };
    const dataSourceFactory = async (options: DataSourceOptions = serving): Promise<DataSource> => {
      // Through a connection of its own, since a migration may take longer than any call's query is allowed.
      const migrating = await connect({ ...connectionOptions(location), migrations });
      await migrate(migrating).finally(() => migrating.destroy());
      const source = await connect(options);
      if (location.url) {
        cancelOverdueStatements(source);
        giveUpOnSilence(source);
      }
      return source;
    };
    const connection = TypeOrmModule.forRootAsync({
      useFactory: () => ({ ...serving, autoLoadEntities: true, toRetry: () => false }),
      dataSourceFactory,
    });
    return { module: DatabaseModule, global: true, imports: [connection] };
  }
}
