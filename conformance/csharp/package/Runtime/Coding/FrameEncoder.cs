using System;

namespace Tightwire
{
    /// <summary>Turns a frame into bits, and gives it what a baseline keeps.</summary>
    internal sealed class FrameEncoder : FrameCoder
    {
        private const int ShortestRecalledResidual = 25;
        private const int ShortestPatchSaving = 4;

        private readonly TokenWriter tokens = new TokenWriter();
        private readonly KeyFinder keys = new KeyFinder();

        /// <summary>
        /// False if the frame is past the limit on texts, or the plan cannot send it.
        /// </summary>
        public bool Encode(Frame coded, Frame against, Memory slots, long packetNumber,
                           BitWriter output)
        {
            tokens.Clear();
            return CodeFrame(coded, against, slots, packetNumber) && tokens.WriteTo(output);
        }

        protected override bool AddChildTables() => true;

        protected override void CodeExceptionCount(EntropyTable entropy)
        {
            if (!WriteFlag(entropy, frame.Exceptions != null)) return;
            uint count = (uint)frame.Exceptions.Rows;
            int low = Cell.Length(count) - 1;
            tokens.AddPlain((uint)low, 5);
            tokens.AddPlain(count, low);
        }

        protected override void CodeCounterparts(int[] keyLanes)
        {
            keys.Start(frame, table, baseline, old, keyLanes);
            bool reordered = false;
            for (int i = 0; i < pairing.GroupCount; i++) reordered |= PairByKey(pairing.Groups[i]);
            if (!WriteFlag(NodeTable(Context.Reordered), reordered)) return;
            EntropyTable entropy = NodeTable(Context.Counterpart);
            for (int i = 0; i < pairing.GroupCount; i++)
            {
                Pairing.Group group = pairing.Groups[i];
                for (int row = group.First, expected = group.OldFirst; row < group.End; row++)
                {
                    if (Counterpart(row) == Pairing.None)
                    {
                        tokens.Add(entropy, Symbol.Hold);
                        continue;
                    }
                    tokens.AddResidual(entropy, (uint)(Counterpart(row) - expected));
                    expected = Counterpart(row) + 1;
                }
            }
        }

        protected override void Unwrap()
        {
            foreach (Lane lane in table.Node.Lanes)
            {
                if (lane.Period == 0) continue;
                for (int row = 0; row < table.Rows; row++)
                {
                    if (Counterpart(row) != Pairing.None) Unwrap(lane, row);
                }
            }
        }

        protected override bool CodeSettled(EntropyTable entropy)
        {
            bool settled = true;
            foreach (Lane lane in table.Node.Lanes)
            {
                settled = settled && (!IsVeryCalm(lane.Index) || IsUnchanged(lane));
            }
            return WriteFlag(entropy, settled);
        }

        protected override bool CodeUnchanged(Lane lane, EntropyTable entropy)
        {
            bool unchanged = IsUnchanged(lane);
            tokens.Add(entropy, unchanged ? Symbol.Hold : 0);
            return unchanged;
        }

        protected override int CodeCell(Lane lane, EntropyTable entropy, bool fresh, uint before,
                                        uint prediction, ref uint value)
        {
            if (!fresh && value == before) return Write(entropy, Symbol.Hold, 0, 0);
            for (int i = 0; i < lane.Constants.Length; i++)
            {
                if (value == lane.Constants[i])
                {
                    return Write(entropy, Symbol.FirstConstant + i, 0, 0);
                }
            }
            if (fresh && lane.Width >= 0)
            {
                return Write(entropy, Symbol.Literal, value - lane.Low, lane.Width);
            }

            uint residual = value - prediction;
            int length = Symbol.ForResidual(residual);
            if (lane.Recall && baseline != null && length >= ShortestRecalledResidual)
            {
                int slot;
                Advice advice = Advise(WordBytes(value), out slot);
                if (advice == Advice.Recall)
                {
                    return Write(entropy, Symbol.Recall, (uint)slot, Memory.SlotBits);
                }
                if (advice == Advice.Remember) return Write(entropy, Symbol.Remember, value, 32);
            }
            return Write(entropy, length, Symbol.ResidualBits(residual), length);
        }

        /// <summary>TEXT-CHOICE.</summary>
        protected override TextMode CodeText(Lane lane, int row, Bytes before, EntropyTable entropy)
        {
            Bytes text = frame.Text(table, row, lane);
            if (entropy == null)
            {
                tokens.AddPlain(text);
                return TextMode.Literal;
            }
            if (text.SameAs(before)) return WriteMode(entropy, TextMode.Same, 0, 0);
            for (int i = 0; i < lane.Dictionary.Length; i++)
            {
                if (!text.SameAs(lane.Dictionary[i])) continue;
                return WriteMode(entropy, TextMode.Dictionary, i,
                                 Cell.Length((uint)lane.Dictionary.Length - 1));
            }
            if (!IsEligible(lane, text.Length, baseline))
            {
                return WriteNewText(entropy, text, before);
            }

            int slot;
            Advice advice = Advise(text, out slot);
            if (advice == Advice.Recall)
            {
                return WriteMode(entropy, TextMode.Recall, slot, Memory.SlotBits);
            }
            TextMode mode = WriteNewText(entropy, text, before);
            tokens.AddPlain(advice == Advice.Remember ? 1u : 0u, 1);
            return mode;
        }

        protected override void HoldTexts(Lane lane)
        {
        }

        private TextMode WriteNewText(EntropyTable entropy, Bytes text, Bytes before)
        {
            int shared = Math.Min(text.Length, before.Length), prefix = 0, suffix = 0;
            while (prefix < shared && text[prefix] == before[prefix]) prefix++;
            while (prefix + suffix < shared
                   && text[text.Length - 1 - suffix] == before[before.Length - 1 - suffix])
            {
                suffix++;
            }
            if (prefix + suffix < ShortestPatchSaving)
            {
                WriteMode(entropy, TextMode.Literal, 0, 0);
                tokens.AddPlain(text);
                return TextMode.Literal;
            }
            int countBits = Cell.Length((uint)shared);
            WriteMode(entropy, TextMode.Patch, prefix, countBits);
            tokens.AddPlain((uint)suffix, countBits);
            tokens.AddPlain(text.Slice(prefix, text.Length - prefix - suffix));
            return TextMode.Patch;
        }

        /// <summary>Asks the memory, and notes a value that it wants remembered.</summary>
        private Advice Advise(Bytes value, out int slot)
        {
            Advice advice = memory.Advise(value, packet, out slot);
            if (advice == Advice.Remember) Remembered.Add(value);
            return advice;
        }

        /// <summary>True if any row's counterpart is not its default one.</summary>
        private bool PairByKey(Pairing.Group group)
        {
            bool reordered = false;
            for (int row = group.First, expected = group.OldFirst; row < group.End; row++)
            {
                int found = keys.Find(row, expected, group);
                if (found != Pairing.None) expected = found + 1;
                reordered |= found != Counterpart(row);
                pairing.Counterparts[table.FirstSite + row] = found;
            }
            return reordered;
        }

        private bool IsUnchanged(Lane lane)
        {
            for (int row = 0; row < table.Rows; row++)
            {
                if (!IsSame(lane, row, Counterpart(row))) return false;
            }
            return true;
        }

        private bool IsSame(Lane lane, int row, int oldRow) =>
            table.Cells[table.Start(row) + lane.Index] == old.Cells[old.Start(oldRow) + lane.Index]
            && (!lane.IsText
                || frame.Text(table, row, lane).SameAs(baseline.Text(old, oldRow, lane)));

        private void Unwrap(Lane lane, int row)
        {
            int at = table.Start(row), oldAt = old.Start(Counterpart(row));
            Flag gate = lane.Gate;
            if (gate.Mask != 0 && (gate.Bits(table.Cells, at) & gate.Bits(old.Cells, oldAt)) == 0)
            {
                return;
            }
            long before = (int)old.Cells[oldAt + lane.Index], half = lane.Period / 2;
            long change = (int)table.Cells[at + lane.Index] - before;
            long nearest = before + Cell.Modulo(change + half, lane.Period) - half;
            if (Math.Abs(nearest) < 1 << 30) table.Cells[at + lane.Index] = (uint)nearest;
        }

        private int Write(EntropyTable entropy, int symbol, uint extra, int extraCount)
        {
            tokens.Add(entropy, symbol, extra, extraCount);
            return symbol;
        }

        private bool WriteFlag(EntropyTable entropy, bool flag)
        {
            Write(entropy, flag ? 1 : 0, 0, 0);
            return flag;
        }

        private TextMode WriteMode(EntropyTable entropy, TextMode mode, int extra,
                                   int bits) => (TextMode)Write(entropy, (int)mode, (uint)extra,
                                                                bits);
    }
}
