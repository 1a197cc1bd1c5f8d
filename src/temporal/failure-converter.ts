// Loaded by its path, in workers and clients and in the workflow bundle.
import {
  DefaultFailureConverter,
  type PayloadConverter,
  type ProtoFailure,
  type SerializationContext,
} from '@temporalio/common';

/** Half of a surrogate pair is not UTF-8, and the SDK's core shuts a worker down when it is given any. */
export class WellFormedFailures extends DefaultFailureConverter {
  override errorToFailureInner(error: unknown, converter: PayloadConverter, context?: SerializationContext) {
    const failure = super.errorToFailureInner(error, converter, context);
    const { message, stackTrace, applicationFailureInfo: info } = failure;
    return {
      ...failure,
      message: message?.toWellFormed(),
      stackTrace: stackTrace?.toWellFormed(),
      applicationFailureInfo: info && { ...info, type: info.type?.toWellFormed() },
    } satisfies ProtoFailure;
  }
}

/** A worker that has a `TEMPODAG_CODEC` sets this in its copy of the bundle, which can read no setting. */
const { tempodagHasCodec = false } = globalThis as { tempodagHasCodec?: boolean };

export const failureConverter = new WellFormedFailures({ encodeCommonAttributes: tempodagHasCodec });
