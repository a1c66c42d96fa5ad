namespace Tightwire
{
    /// <summary>
    /// Scans protobuf messages into rows. What does not fit becomes an exception.
    /// </summary>
    internal sealed class MessageScanner
    {
        private readonly Scanner scanner;

        public MessageScanner(Scanner scanner)
        {
            this.scanner = scanner;
        }

        private enum Outcome
        {
            Taken,
            Irregular,
            Failed
        }

        public bool Scan(Row row, FieldList list, Bytes message)
        {
            Field[] fields = list.Items;
            var reader = new ByteReader(message);
            int cursor = 0;
            int exceptionsAtLastField = scanner.Exceptions.Count;
            while (reader.Left > 0)
            {
                ByteReader start = reader;
                ulong tag;
                int index = reader.CanonicalVarint(out tag) ? cursor : fields.Length;
                while (index < fields.Length && fields[index].Tag != tag) index++;
                Outcome outcome = index < fields.Length ? ScanField(row, fields[index], ref reader,
                                                                    message, exceptionsAtLastField)
                                                        : Outcome.Irregular;
                if (outcome == Outcome.Failed) return false;
                if (outcome == Outcome.Taken)
                {
                    cursor = fields[index].Kind == FieldKind.Repeated ? index : index + 1;
                    exceptionsAtLastField = scanner.Exceptions.Count;
                    continue;
                }
                reader = start;
                WireField stray;
                if (!reader.Field(out stray)) return false;
                scanner.Exceptions.Add(row, ExceptionPosition(row, list, cursor),
                                       reader.Since(start));
                cursor = NoteKnownField(row, fields, cursor, stray.Number);
            }
            return true;
        }

        private static int ExceptionPosition(Row row, FieldList list, int cursor)
        {
            bool afterRows = cursor < list.Items.Length
                             && list.Items[cursor].Kind == FieldKind.Repeated
                             && row.Table.Cells[row.At + list.Items[cursor].Column] != 0;
            return list.PositionAt(afterRows ? cursor + 1 : cursor);
        }

        /// <summary>SCAN-EMBEDDED.</summary>
        private static int PickChild(Field field, Bytes message)
        {
            ulong number = 0;
            Bytes name = Bytes.Empty;
            var reader = new ByteReader(message);
            WireField other;
            while (reader.Left > 0 && reader.Field(out other))
            {
                if (other.Tag != field.SelectorTag) continue;
                if (other.WireType == ByteReader.DelimitedType)
                    name = field.WholeName ? other.Bytes : AfterLastSlash(other.Bytes);
                else
                    number = other.Value;
            }
            foreach (Case item in field.Cases)
            {
                if (item.Number == number && item.TypeName.SameAs(name)) return item.Child;
            }
            return field.Child;
        }

        private static Bytes AfterLastSlash(Bytes url)
        {
            int start = url.Length;
            while (start > 0 && url[start - 1] != '/') start--;
            return url.From(start);
        }

        /// <summary>Passes over an element if it is regular. `tag` is 0 in a packed run.</summary>
        private static bool SkipElement(Node element, uint tag, ref ByteReader reader)
        {
            Field[] fields = element.Fields.Items;
            for (int i = 0; i < fields.Length; i++)
            {
                ulong read;
                if (i > 0 && tag != 0 && !(reader.CanonicalVarint(out read) && read == tag))
                {
                    return false;
                }
                if (!FieldValues.Read(fields[i], ref reader, out read)) return false;
            }
            return true;
        }

        /// <summary>SCAN-KNOWN. Returns the new cursor.</summary>
        private int NoteKnownField(Row row, Field[] fields, int cursor, uint number)
        {
            for (int i = 0; i < fields.Length; i++)
            {
                Field field = fields[i];
                if (field.Tag >> 3 != number) continue;
                bool isMessage = field.Kind == FieldKind.Inline || field.Kind == FieldKind.Message;
                if (field.IsJoint || (isMessage && field.Present.Holds(row.Table.Cells, row.At)))
                {
                    scanner.Frame.IsSplit = true;
                }
                return i >= cursor && field.Kind != FieldKind.Repeated ? i + 1 : cursor;
            }
            return cursor;
        }

        private Outcome ScanField(Row row, Field field, ref ByteReader reader, Bytes message,
                                  int firstLooseException)
        {
            if (field.IsValue)
            {
                return ScanValue(row, field, ref reader) ? Outcome.Taken : Outcome.Irregular;
            }
            if (field.Kind == FieldKind.Repeated)
            {
                return ScanRepeated(row, field, ref reader, firstLooseException);
            }
            Bytes content;
            if (!reader.Delimited(out content)) return Outcome.Irregular;
            switch (field.Kind)
            {
            case FieldKind.Inline:
                field.Present.Set(row.Table.Cells, row.At);
                return Scan(row, field.Fields, content) ? Outcome.Taken : Outcome.Failed;
            case FieldKind.Packed: return ScanPacked(row, field, content);
            case FieldKind.Embedded:
                scanner.HasEmbedded = true;
                return ScanSingleChild(row, PickChild(field, message), content);
            default: return ScanSingleChild(row, field.Child, content);
            }
        }

        private bool ScanValue(Row row, Field field, ref ByteReader reader)
        {
            ByteReader start = reader;
            ulong value;
            if (!FieldValues.Read(field, ref reader, out value)) return false;
            Table table = row.Table;
            if (field.Kind == FieldKind.Text)
            {
                Bytes text = reader.Since(start).Last((int)value);
                scanner.Frame.SetText(table, row.Index, table.Node.Lanes[field.Column], text);
            }
            else
            {
                Cell.Store(table.Cells, row.At + field.Column, field.Cells, value);
            }
            field.Present.Set(table.Cells, row.At);
            return true;
        }

        private Outcome ScanSingleChild(Row row, int child, Bytes content)
        {
            Flag rows = row.Table.Node.Children[child].Rows;
            if (rows.Bits(row.Table.Cells, row.At) != 0) return Outcome.Irregular;
            rows.Set(row.Table.Cells, row.At);
            return scanner.ScanChild(row, child, content) < 0 ? Outcome.Failed : Outcome.Taken;
        }

        private Outcome ScanRepeated(Row row, Field field, ref ByteReader reader,
                                     int firstLooseException)
        {
            uint count = row.Table.Cells[row.At + field.Column];
            Node node = row.Table.Node.Children[field.Child].Node;
            bool isElement = node.Kind == NodeKind.Element;
            ByteReader start = reader;
            Bytes content = Bytes.Empty;
            bool regular = isElement ? SkipElement(node, field.Tag, ref reader)
                                     : reader.Delimited(out content);
            if (!regular || count == field.Span) return Outcome.Irregular;

            Table table = scanner.Frame.AddChildRows(row.Table, field.Child, 1);
            if (table == null) return Outcome.Failed;
            Row added = Row.LastOf(table);
            row.Table.Cells[row.At + field.Column] = count + 1;
            if (count != 0) scanner.Exceptions.MoveBefore(added, firstLooseException);
            if (isElement)
                FillElement(added, true, ref start);
            else if (!Scan(added, node.Fields, content))
                return Outcome.Failed;
            return Outcome.Taken;
        }

        private Outcome ScanPacked(Row row, Field field, Bytes content)
        {
            Node element = row.Table.Node.Children[field.Child].Node;
            var reader = new ByteReader(content);
            int count = 0;
            for (; reader.Left > 0; count++)
            {
                if (!SkipElement(element, 0, ref reader)) return Outcome.Irregular;
            }
            if (count == 0 || count > field.Span) return Outcome.Irregular;

            Table table = scanner.Frame.AddChildRows(row.Table, field.Child, count);
            if (table == null) return Outcome.Failed;
            row.Table.Cells[row.At + field.Column] = (uint)count;
            reader = new ByteReader(content);
            for (int i = table.Rows - count; i < table.Rows; i++)
            {
                FillElement(new Row(table, i, table.Start(i)), false, ref reader);
            }
            return Outcome.Taken;
        }

        /// <summary>Stores an element that `SkipElement` has found regular.</summary>
        private void FillElement(Row row, bool tagged, ref ByteReader reader)
        {
            Field[] fields = row.Table.Node.Fields.Items;
            for (int i = 0; i < fields.Length; i++)
            {
                ulong tag;
                if (i > 0 && tagged) reader.Varint(out tag);
                ScanValue(row, fields[i], ref reader);
            }
        }
    }
}
