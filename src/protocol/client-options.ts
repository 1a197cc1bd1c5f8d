export interface ClientOptions {
  /** Default: Temporal's environment variables and profile, then `localhost:7233`. */
  address?: string;
  namespace?: string;
  profile?: string;
  /** Whose pools and assets are meant, and who deploys. Default: the nearest `package.json`'s name. */
  project?: string;
  /** A folder or `s3://` URL. Default: `TEMPODAG_STORE`, then `.tempodag/store` in the project. */
  store?: string;
}
