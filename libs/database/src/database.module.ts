import { type DynamicModule, Module, type OnModuleInit } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { DataSource, type MigrationInterface } from 'typeorm';
import { Database } from './database.js';
import { CONNECTION_SETUP, connectionOptions } from './driver.js';

@Module({ providers: [Database], exports: [Database] })
export class DatabaseModule implements OnModuleInit {
  constructor(private readonly source: DataSource) {}

  static forRoot(dataDir: string, migrations: (new () => MigrationInterface)[]): DynamicModule {
    const connection = TypeOrmModule.forRoot({
      ...connectionOptions(dataDir),
      migrations,
      migrationsRun: true,
      autoLoadEntities: true,
      toRetry: () => false,
    });
    return { module: DatabaseModule, global: true, imports: [connection] };
  }

  async onModuleInit(): Promise<void> {
    await this.source.query(CONNECTION_SETUP);
  }
}
