import type { MigrationInterface } from 'typeorm';

export class Review1798200000005 implements MigrationInterface {
  async up(): Promise<void> {
    await Promise.resolve();
  }

  async down(): Promise<void> {
    await Promise.resolve();
  }
}
