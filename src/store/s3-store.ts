import { createHash } from 'node:crypto';
import type * as Sdk from '@aws-sdk/client-s3';
import { TempodagError } from '../base/errors.js';
import { checkKey, isKey } from './keys.js';
import type { Store } from './store.js';

/** The most that one DeleteObjects request takes. */
const DELETE_BATCH = 1000;

async function connect() {
  // The SDK takes long to load, and most commands never touch the store.
  const sdk = await import('@aws-sdk/client-s3');
  // Its notice about Node versions would land in the log of whichever task used the store first.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  // By default there are 50 connections, and the wait for a free one counts towards the time to connect.
  const agent = { maxSockets: Infinity };
  const s3 = new sdk.S3({
    requestHandler: { connectionTimeout: 3000, socketTimeout: 30_000, httpAgent: agent, httpsAgent: agent },
  });
  // Servers such as MinIO have no host name for each bucket. The SDK finds theirs in a variable or the profile.
  s3.config.forcePathStyle = Boolean(await s3.config.serviceConfiguredEndpoint?.());
  s3.middlewareStack.add(
    (next, { commandName }) =>
      (args) => {
        // The SDK sends a CRC32 in its place, and some servers refuse a batch delete that has only that.
        const { headers, body } = args.request as { headers: Record<string, string>; body: string };
        if (commandName === 'DeleteObjectsCommand') {
          headers['content-md5'] = createHash('md5').update(body).digest('base64');
        }
        return next(args);
      },
    { step: 'build' },
  );
  return s3;
}

/** `s3://bucket/prefix`. Credentials, region and endpoint come from AWS's standard variables and files. */
export function s3Store(location: string): Store {
  const [, Bucket, path] = /^s3:\/\/([^/]+)\/*(.*?)\/*$/i.exec(location) ?? [];
  if (!Bucket)
    throw new TempodagError('bad_input', `The store "${location}" names no bucket. Write s3://bucket/prefix.`);
  const prefix = path ? `${path}/` : '';
  const objectKey = (key: string) => prefix + checkKey(key);
  let client: Promise<Sdk.S3> | undefined;

  async function call<T>(request: (s3: Sdk.S3) => Promise<T>): Promise<T> {
    try {
      return await request(await (client ??= connect()));
    } catch (cause) {
      if (cause instanceof TempodagError) throw cause;
      const { message, code } = cause as NodeJS.ErrnoException;
      throw new TempodagError(
        'unreachable',
        `Cannot use the store at ${location}: ${message || code}. Check the bucket and the AWS_* variables.`,
        { cause },
      );
    }
  }

  return {
    location,
    isBilledByRequest: true,
    get: (key) =>
      call(async (s3) => {
        try {
          const { Body } = await s3.getObject({ Bucket, Key: objectKey(key) });
          return Buffer.from(await Body!.transformToByteArray());
        } catch (error) {
          if ((error as Error).name === 'NoSuchKey') return undefined;
          throw error;
        }
      }),
    async put(key, data) {
      await call((s3) => s3.putObject({ Bucket, Key: objectKey(key), Body: data }));
    },
    async *list(folder) {
      const Prefix = `${objectKey(folder)}/`;
      let ContinuationToken: string | undefined;
      do {
        const page = await call((s3) => s3.listObjectsV2({ Bucket, Prefix, ContinuationToken }));
        for (const { Key, Size, LastModified } of page.Contents ?? []) {
          const key = Key!.slice(prefix.length);
          // A console makes a key that ends in `/` for each folder, and people leave files of their own.
          if (isKey(key)) yield { key, bytes: Size!, modifiedAt: LastModified!.getTime() };
        }
        ContinuationToken = page.NextContinuationToken;
      } while (ContinuationToken);
    },
    async delete(keys) {
      for (let from = 0; from < keys.length; from += DELETE_BATCH) {
        const Objects = keys.slice(from, from + DELETE_BATCH).map((key) => ({ Key: objectKey(key) }));
        await call(async (s3) => {
          // The request succeeds even when some of its objects could not be deleted.
          const [refusal] = (await s3.deleteObjects({ Bucket, Delete: { Objects, Quiet: true } })).Errors ?? [];
          if (refusal) throw new Error(`${refusal.Key}: ${refusal.Message}`);
        });
      }
    },
  };
}
