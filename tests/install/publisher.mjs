// A publisher that shares no code with jeden.
//   publisher.mjs sign OVERRIDES   writes manifest.json for ./artifact, and its new key to ./signers
//   publisher.mjs serve            serves this folder over HTTPS and writes the port to ./port
import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { Buffer } from "node:buffer";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { argv } from "node:process";

if (argv[2] === "sign") {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const blob = Buffer.concat([
    Buffer.from("\0\0\0\vssh-ed25519\0\0\0 "),
    Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url"),
  ]);
  writeFileSync("signers", `stable ssh-ed25519 ${blob.toString("base64")}\n`);

  const artifact = readFileSync("artifact");
  const { payloadType = "application/vnd.jeden.release-manifest.v2+json", ...overrides } = JSON.parse(argv[3]);
  const payload = JSON.stringify({
    artifactUrl: "artifact",
    channel: "stable",
    expiresAt: "2999-01-01T00:00:00Z",
    keyId: "release",
    minimumVersion: "0.0.0",
    provenanceRef: "none",
    publishedAt: "2020-01-01T00:00:00Z",
    sbomRef: "none",
    schemaVersion: 2,
    sha256: createHash("sha256").update(artifact).digest("hex"),
    size: artifact.length,
    targetTriple: "test-triple",
    version: "99.0.0",
    ...overrides,
  });
  const signed = Buffer.from(`DSSEv1 ${payloadType.length} ${payloadType} ${payload.length} ${payload}`);
  const signatures = [{ keyid: "release", sig: sign(null, signed, privateKey).toString("base64") }];
  writeFileSync("manifest.json", JSON.stringify({ payloadType, payload: Buffer.from(payload).toString("base64"), signatures }));
} else {
  const identity = { key: readFileSync("tls.key"), cert: readFileSync("tls.pem") };
  const server = createServer(identity, (request, response) => response.end(readFileSync(`.${request.url}`)));
  server.listen(0, "127.0.0.1", () => {
    writeFileSync("port.new", String(server.address().port));
    renameSync("port.new", "port");
  });
}
