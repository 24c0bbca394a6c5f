import { type DynamicModule, Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { Authenticator } from './authenticator.js';
import { BearerGuard } from './bearer.guard.js';
import { IdentityOptions } from './credentials.js';

@Module({ providers: [Authenticator, { provide: APP_GUARD, useClass: BearerGuard }], exports: [Authenticator] })
export class IdentityModule {
  static forRoot(options: IdentityOptions): DynamicModule {
    return { module: IdentityModule, global: true, providers: [{ provide: IdentityOptions, useValue: options }] };
  }
}
