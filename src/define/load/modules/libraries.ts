// Each is loaded when it is first needed: with a warm cache the compiler never is, and the hooks' thread needs none.
import { createRequire } from 'node:module';
import type * as Swc from '@swc/core';
import type * as GetTsconfig from 'get-tsconfig';
import type * as OxcResolver from 'oxc-resolver';
import type * as Tinyglobby from 'tinyglobby';

const require = createRequire(import.meta.url);

export const swc = () => require('@swc/core') as typeof Swc;
export const swcVersion = () => (require('@swc/core/package.json') as { version: string }).version;
export const getTsconfig = () => require('get-tsconfig') as typeof GetTsconfig;
export const oxcResolver = () => require('oxc-resolver') as typeof OxcResolver;
export const tinyglobby = () => require('tinyglobby') as typeof Tinyglobby;
