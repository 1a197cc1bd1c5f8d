import { S3 } from '@aws-sdk/client-s3';
import { vi } from 'vitest';
import { scratchFolder } from '../support/folder.js';
import { startProcess } from '../support/process.js';
import { freePort } from '../support/server.js';

/** Starts MinIO on loopback with one bucket, and points AWS's variables in this process at it. */
export async function startMinio(bucket: string) {
  const address = `127.0.0.1:${await freePort()}`;
  const endpoint = `http://${address}`;
  const credentials = { accessKeyId: 'test-user', secretAccessKey: 'test-password' };
  const folder = scratchFolder();
  const consoleAddress = `127.0.0.1:${await freePort()}`;
  startProcess('minio', ['server', folder, '--address', address, '--console-address', consoleAddress, '--quiet'], {
    env: {
      HOME: scratchFolder(),
      MINIO_ROOT_USER: credentials.accessKeyId,
      MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
      MINIO_BROWSER: 'off',
      MINIO_UPDATE: 'off',
    },
  });
  const variables = {
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_PROFILE: undefined,
    AWS_SESSION_TOKEN: undefined,
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);

  const s3 = new S3({ endpoint, region: 'us-east-1', credentials, forcePathStyle: true });
  await vi.waitFor(() => s3.listBuckets({}), 60_000);
  await s3.createBucket({ Bucket: bucket });
  return s3;
}
