namespace Tightwire
{
    /// <summary>Writes rows as protobuf messages (WRITE-MESSAGE).</summary>
    internal sealed class MessageWriter
    {
        private readonly Writer writer;
        private readonly RestoredFrame source;
        private readonly ByteBuffer output;
        private readonly ByteBuffer length = new ByteBuffer();

        public MessageWriter(Writer writer)
        {
            this.writer = writer;
            source = writer.Source;
            output = writer.Output;
        }

        public bool Write(Row row, FieldList list)
        {
            foreach (Field field in list.Items)
            {
                source.WriteException(row, field.Position, output);
                if (!WriteField(row, field) || !writer.Fits) return false;
            }
            source.WriteException(row, list.EndPosition, output);
            return writer.Fits;
        }

        private bool WriteField(Row row, Field field)
        {
            uint[] cells = source.Cells;
            bool present = field.IsValue && field.Present.Mask == 0
                               ? Cell.Load(cells, row.At + field.Column, field.Cells) != 0
                               : field.Present.Holds(cells, row.At);
            if (!present) return true;
            switch (field.Kind)
            {
            case FieldKind.Inline:
                int start = OpenDelimited(field.Tag);
                return Write(row, field.Fields) && CloseDelimited(start);
            case FieldKind.Message:
            case FieldKind.Repeated: return WriteChildren(row, field.Tag, field.Child);
            case FieldKind.Embedded:
                return WriteChildren(row, field.Tag, EmbeddedChild(row, field));
            case FieldKind.Packed: return WritePacked(row, field);
            default:
                output.AddVarint(field.Tag);
                FieldValues.Write(field, source.Frame, cells, row.At, output);
                return true;
            }
        }

        private int EmbeddedChild(Row row, Field field)
        {
            for (int i = field.Cases.Length - 1; i >= 0; i--)
            {
                int child = field.Cases[i].Child;
                if (row.Table.Node.Children[child].Rows.Holds(source.Cells, row.At)) return child;
            }
            return field.Child;
        }

        private bool WriteChildren(Row parent, uint tag, int child)
        {
            for (uint left = source.ChildRows(parent, child); left > 0; left--)
            {
                Row row;
                if (!source.TakeChildRow(parent, child, out row)) return false;
                source.WriteException(row, 0, output);
                if (row.Table.Node.Kind == NodeKind.Element)
                {
                    if (!WriteElement(row, tag)) return false;
                    continue;
                }
                int start = OpenDelimited(tag);
                if (!(writer.WriteRow(row) && CloseDelimited(start))) return false;
            }
            return true;
        }

        private bool WritePacked(Row parent, Field field)
        {
            uint left = source.ChildRows(parent, field.Child);
            if (left == 0) return true;
            int start = OpenDelimited(field.Tag);
            for (; left > 0; left--)
            {
                Row row;
                if (!source.TakeChildRow(parent, field.Child, out row)) return false;
                if (!WriteElement(row, 0)) return false;
            }
            return CloseDelimited(start);
        }

        /// <summary>`tag` is 0 in a packed run.</summary>
        private bool WriteElement(Row row, uint tag)
        {
            foreach (Field field in row.Table.Node.Fields.Items)
            {
                if (tag != 0) output.AddVarint(tag);
                FieldValues.Write(field, source.Frame, source.Cells, row.At, output);
                if (!writer.Fits) return false;
            }
            return true;
        }

        /// <summary>Leaves one byte for the length, and returns where the content starts.</summary>
        private int OpenDelimited(uint tag)
        {
            output.AddVarint(tag);
            output.Add(0);
            return output.Length;
        }

        private bool CloseDelimited(int start)
        {
            length.Clear();
            length.AddVarint((ulong)(output.Length - start));
            output.Replace(start - 1, 1, length.Content);
            return writer.Fits;
        }
    }
}
