/** The bundler puts such a file's bytes in place of the import. */
declare module "*.gz" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
