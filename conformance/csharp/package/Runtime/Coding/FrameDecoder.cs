using System;
using System.Runtime.CompilerServices;

namespace Tightwire
{
    /// <summary>Turns bits into a frame. Any bits are safe to give it.</summary>
    internal sealed class FrameDecoder : FrameCoder
    {
        private BitReader input;
        private int state;

        /// <summary>Fills a frame that has only its root. False if it is rejected.</summary>
        public bool Decode(Frame empty, Frame against, Memory slots, long packetNumber,
                           BitReader source)
        {
            input = source;
            state = (int)input.Read(8);
            return CodeFrame(empty, against, slots, packetNumber) && state == 0;
        }

        protected override bool AddChildTables()
        {
            Child[] children = table.Node.Children;
            for (int i = 0; i < children.Length; i++)
            {
                long rows = 0;
                for (int row = 0; row < table.Rows; row++)
                {
                    rows += children[i].RowCount(table.Cells, table.Start(row));
                }
                if (rows > 0 && frame.AddChildRows(table, i, rows) == null) return false;
            }
            return true;
        }

        protected override void CodeExceptionCount(EntropyTable entropy)
        {
            if (ReadFlag(entropy, 1)) failed |= frame.AddExceptions(input.ReadSized(5)) == null;
        }

        protected override void CodeCounterparts(int[] keyLanes)
        {
            if (!ReadFlag(NodeTable(Context.Reordered), 1)) return;
            for (int i = 0; i < pairing.GroupCount; i++)
            {
                Pairing.Group group = pairing.Groups[i];
                for (int row = group.First, expected = group.OldFirst; row < group.End; row++)
                {
                    int found = ReadCounterpart(group, expected);
                    pairing.Counterparts[table.FirstSite + row] = found;
                    if (found != Pairing.None) expected = found + 1;
                }
            }
        }

        protected override void Unwrap()
        {
        }

        protected override bool CodeSettled(EntropyTable entropy) => ReadFlag(entropy, 1);

        protected override bool CodeUnchanged(Lane lane,
                                              EntropyTable entropy) => ReadFlag(entropy,
                                                                                Symbol.Hold);

        protected override int CodeCell(Lane lane, EntropyTable entropy, bool fresh, uint before,
                                        uint prediction, ref uint value)
        {
            int symbol = ReadSymbol(entropy);
            if (symbol <= Symbol.LongestResidual)
            {
                value = prediction + Symbol.Residual(symbol, input.Read(symbol));
            }
            else if (symbol < Symbol.Literal)
            {
                int constant = symbol - Symbol.FirstConstant;
                value = constant >= 0 && constant < lane.Constants.Length ? lane.Constants[constant]
                                                                          : before;
            }
            else if (symbol == Symbol.Literal && lane.Width >= 0)
            {
                value = lane.Low + input.Read(lane.Width);
            }
            else if (symbol == Symbol.Recall)
            {
                Bytes word = ReadRecall(4);
                value = (uint)word.LittleEndian(0, word.Length);
            }
            else if (symbol == Symbol.Remember && baseline != null)
            {
                value = input.Read(32);
                Remembered.Add(WordBytes(value));
            }
            else
            {
                failed = true;
            }
            return symbol;
        }

        protected override TextMode CodeText(Lane lane, int row, Bytes before, EntropyTable entropy)
        {
            int length = (int)table.Cells[table.Start(row) + lane.Index];
            TextMode mode = entropy == null ? TextMode.Literal : (TextMode)ReadSymbol(entropy);
            Bytes text = ReadText(lane, mode, length, before);
            failed |= text.Length != length;
            if (failed) return mode;
            frame.SetText(table, row, lane, text);
            bool isNew = mode == TextMode.Literal || mode == TextMode.Patch;
            if (isNew && IsEligible(lane, length, baseline) && input.Read(1) == 1)
            {
                Remembered.Add(text);
            }
            return mode;
        }

        protected override void HoldTexts(Lane lane)
        {
            for (int row = 0; row < table.Rows; row++)
            {
                frame.SetText(table, row, lane, OldText(lane, row));
            }
        }

        /// <summary>Empty, which is never the right length, if the text is rejected.</summary>
        private Bytes ReadText(Lane lane, TextMode mode, int length, Bytes before)
        {
            switch (mode)
            {
            case TextMode.Same: return before;
            case TextMode.Literal: return ReadBetween(Bytes.Empty, Bytes.Empty, length);
            case TextMode.Recall: return ReadRecall(length);
            case TextMode.Dictionary:
                uint index = input.Read(Cell.Length((uint)lane.Dictionary.Length - 1));
                return index < lane.Dictionary.Length ? lane.Dictionary[index] : Bytes.Empty;
            case TextMode.Patch:
                int shared = Math.Min(length, before.Length);
                int countBits = Cell.Length((uint)shared);
                int prefix = (int)input.Read(countBits), suffix = (int)input.Read(countBits);
                if (prefix + suffix > shared) return Bytes.Empty;
                return ReadBetween(before.Slice(0, prefix), before.Last(suffix), length);
            default: return Bytes.Empty;
            }
        }

        private Bytes ReadBetween(Bytes prefix, Bytes suffix, int length)
        {
            scratch.Clear();
            scratch.Add(prefix);
            while (scratch.Length < length - suffix.Length) scratch.Add((byte)input.Read(8));
            scratch.Add(suffix);
            return scratch.Content;
        }

        private Bytes ReadRecall(int length)
        {
            Bytes value;
            bool found = memory.Recall((int)input.Read(Memory.SlotBits), length, packet, out value);
            failed |= !found || baseline == null;
            return value;
        }

        private int ReadCounterpart(Pairing.Group group, int expected)
        {
            int symbol = ReadSymbol(NodeTable(Context.Counterpart));
            if (symbol <= Symbol.LongestResidual)
            {
                int found = expected + (int)Symbol.Residual(symbol, input.Read(symbol));
                if (found >= group.OldFirst && found < group.OldEnd) return found;
            }
            failed |= symbol != Symbol.Hold;
            return Pairing.None;
        }

        /// <summary>A symbol that must be `yes` or 0.</summary>
        private bool ReadFlag(EntropyTable entropy, int yes)
        {
            int symbol = ReadSymbol(entropy);
            failed |= symbol != yes && symbol != 0;
            return symbol == yes;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private int ReadSymbol(EntropyTable entropy)
        {
            EntropyTable.Step step = entropy.Steps[state];
            state = step.Next + (int)input.Read(step.Bits);
            return step.Symbol == Symbol.Unlisted ? (int)input.Read(Symbol.UnlistedBits)
                                                  : step.Symbol;
        }
    }
}
