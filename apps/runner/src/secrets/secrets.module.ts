import { Module } from '@nestjs/common';
import { KnownSecrets } from './known-secrets.js';

@Module({ providers: [KnownSecrets], exports: [KnownSecrets] })
export class SecretsModule {}
