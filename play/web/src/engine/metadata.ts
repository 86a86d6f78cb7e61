/** This module reads an ONNX file's metadata, which onnxruntime-web does not expose. */

const METADATA_FIELD = 14; // ModelProto.metadata_props, whose entries hold a key and a value
const [VARINT, LENGTH_DELIMITED] = [0, 2];

/** Returns a model's metadata, which is empty if the bytes are not a whole ONNX model. */
export function readMetadata(model: Uint8Array): Map<string, string> {
  const text = (bytes?: Uint8Array): string => new TextDecoder().decode(bytes);
  return new Map(
    fields(model, METADATA_FIELD).map((entry) => [
      text(fields(entry, 1).at(0)),
      text(fields(entry, 2).at(0)),
    ]),
  );
}

/**
 * Returns the contents of a protobuf message's length-delimited fields with the number `wanted`.
 */
function fields(message: Uint8Array, wanted: number): Uint8Array[] {
  let at = 0;
  function varint(): number {
    let [value, scale] = [0, 1];
    for (; message[at] >= 128; scale *= 128) value += (message[at++] - 128) * scale;
    return value + message[at++] * scale;
  }
  const found = [];
  while (at < message.length) {
    const [tag, number] = [varint(), varint()];
    if (tag % 8 === LENGTH_DELIMITED) {
      if (tag >>> 3 === wanted) found.push(message.subarray(at, at + number));
      at += number;
    } else if (tag % 8 !== VARINT) {
      return [];
    }
  }
  return at === message.length ? found : [];
}
