namespace Tightwire
{
    /// <summary>
    /// A field's value on the wire, in both directions (SCAN-VALUE, WRITE-MESSAGE).
    /// </summary>
    internal static class FieldValues
    {
        /// <summary>
        /// False if it is irregular. A text's value is its length, and it is skipped.
        /// </summary>
        public static bool Read(Field field, ref ByteReader reader, out ulong value)
        {
            FieldKind kind = field.Kind;
            if (kind == FieldKind.Fixed32 || kind == FieldKind.Fixed64)
            {
                if (!reader.Fixed(4 * field.Cells, out value)) return false;
            }
            else
            {
                if (!reader.CanonicalVarint(out value)) return false;
                if (IsZigzag(kind)) value = (value >> 1) ^ (0 - (value & 1));
                if (field.Cells == 1)
                {
                    if (value != Extend(kind, (uint)value)) return false;
                    if ((uint)value - field.Low > field.Span) return false;
                }
                Bytes text;
                if (kind == FieldKind.Text && !reader.Take(value, out text)) return false;
            }
            return value != 0 || field.Present.Mask != 0 || field.Tag == 0;
        }

        /// <summary>Writes the value in the row that starts at `at`, without a tag.</summary>
        public static void Write(Field field, Frame frame, uint[] cells, int at, ByteBuffer output)
        {
            FieldKind kind = field.Kind;
            ulong value = Cell.Load(cells, at + field.Column, field.Cells);
            if (kind == FieldKind.Fixed32 || kind == FieldKind.Fixed64)
            {
                output.AddLittleEndian(value, 4 * field.Cells);
                return;
            }
            if (field.Cells == 1) value = Extend(kind, (uint)value);
            output.AddVarint(IsZigzag(kind) ? (value << 1) ^ (ulong)((long)value >> 63) : value);
            if (kind == FieldKind.Text)
            {
                output.Add(frame.Text(cells, at, field.Column, field.TextColumn));
            }
        }

        private static bool IsZigzag(FieldKind kind) => kind == FieldKind.SInt32
                                                        || kind == FieldKind.SInt64;

        private static ulong Extend(FieldKind kind, uint cell) => kind == FieldKind.Int32
                                                                          || kind
                                                                                 == FieldKind.SInt32
                                                                      ? (ulong)(int)cell
                                                                      : cell;
    }
}
