/**
 * This module runs the exported model in onnxruntime-web. docs/export.md states the model's inputs
 * and outputs.
 */

import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";
import { messageOf, YtrainError } from "../errors";
import type { Network } from "./evaluator";
import { FEATURE_SETS, FEATURE_VERSION, type FeatureSet } from "./features";
import { readMetadata } from "./metadata";

/** Returns a network, given the bytes of an ONNX model and of onnxruntime's WebAssembly. */
export async function openNetwork(model: Uint8Array, runtime: Uint8Array): Promise<Network> {
  const sets = featureSets(readMetadata(model));
  env.wasm.wasmBinary = runtime;
  env.wasm.numThreads = 1; // Threads need HTTP headers that a static host does not send.
  const session = await InferenceSession.create(model).catch((error: unknown) => {
    throw new YtrainError(`onnxruntime could not start: ${messageOf(error).split("\n")[0]}`);
  });
  return {
    sets,
    async run({ positions, cells, features, neighbours, following, groups }) {
      const { logits, value } = await session.run({
        features: new Tensor(features, [positions, cells, features.length / groups.length]),
        neighbours: new Tensor(neighbours, [cells, neighbours.length / cells]),
        following: new Tensor(following, [cells, following.length / cells]),
        groups: new Tensor(groups, [positions, cells]),
      });
      return { logits: logits.data as Float32Array, values: value.data as Float32Array };
    },
  };
}

function featureSets(metadata: Map<string, string>): FeatureSet[] {
  const [version, names] = [metadata.get("feature_version"), metadata.get("feature_sets")];
  if (version === undefined || names === undefined) {
    throw new YtrainError("the model file is damaged, or was not made by ytrain export");
  }
  const remedy = "export the page and the model with the same ytrain";
  if (version !== String(FEATURE_VERSION)) {
    throw new YtrainError(
      `the model has feature version ${version} and this page has ${FEATURE_VERSION}: ${remedy}`,
    );
  }
  const sets = names.split(" ").filter(Boolean);
  const unknown = sets.find((name) => !Object.hasOwn(FEATURE_SETS, name));
  if (unknown) throw new YtrainError(`this page lacks the feature set ${unknown}: ${remedy}`);
  return sets as FeatureSet[];
}
