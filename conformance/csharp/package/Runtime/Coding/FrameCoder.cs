using System;
using System.Runtime.CompilerServices;

namespace Tightwire
{
    /// <summary>
    /// The steps that the encoder and the decoder share. Each abstract method stands for tokens:
    /// the encoder chooses and writes them, and the decoder reads them and fills the frame in.
    /// </summary>
    internal abstract class FrameCoder
    {
        private const int Calm = 3;
        private const int VeryCalm = 12;

        /// <summary>The values that the last frame asked to have remembered.</summary>
        public readonly BytesList Remembered = new BytesList();

        protected readonly Pairing pairing = new Pairing();
        protected readonly ByteBuffer scratch = new ByteBuffer();
        protected EntropyModel model;
        protected Memory memory;
        protected long packet;
        protected Frame frame;
        protected Table table;

        // Either may be null.
        protected Frame baseline;
        protected Table old;

        /// <summary>Once set, the walk ends at the next lane or text.</summary>
        protected bool failed;

        // By table index.
        private Table[] baselineTables = new Table[16];
        private Pace[] finalPaces = new Pace[16];

        private Pace pace;
        private long textBytes;

        protected static bool IsEligible(Lane lane, int length,
                                         Frame baseline) => baseline != null && lane.Recall
                                                            && length >= 3
                                                            && length <= Memory.LongestValue;

        /// <summary>CODE-FRAME. The frame has its root table, and its age.</summary>
        protected bool CodeFrame(Frame coded, Frame against, Memory slots, long packetNumber)
        {
            frame = coded;
            baseline = against;
            memory = slots;
            packet = packetNumber;
            model = frame.Plan.Model;
            failed = false;
            textBytes = 0;
            Remembered.Clear();

            Pace first = baseline == null ? default(Pace) : new Pace(frame.Age, baseline.Age);
            for (int i = 0; i < frame.TableCount && frame.Tables[i] != frame.Exceptions; i++)
            {
                Table next = frame.Tables[i], parent = next.Parent;
                if (parent == null)
                    CodeTable(next, baseline?.Root, first);
                else
                    CodeChildTable(next, parent.Index);
                if (failed || !AddChildTables()) return false;
            }
            int context =
                baseline?.Exceptions != null ? Context.HadExceptions : Context.HadNoExceptions;
            CodeExceptionCount(model.Table(frame.Root.Node.ContextMap, context));
            if (!failed && frame.Exceptions != null)
            {
                CodeTable(frame.Exceptions, baseline?.Exceptions, first);
            }
            return !failed;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        protected int Counterpart(int row) => pairing.Counterparts[table.FirstSite + row];

        protected EntropyTable NodeTable(int context) => model.Table(table.Node.ContextMap,
                                                                     context);

        protected bool IsVeryCalm(int lane) => old.Calm[lane] == VeryCalm;

        protected Bytes OldText(Lane lane, int row) => Counterpart(row) == Pairing.None
                                                           ? Bytes.Empty
                                                           : baseline.Text(old, Counterpart(row),
                                                                           lane);

        /// <summary>A cell as the memory holds it. Valid until `scratch` is next used.</summary>
        protected Bytes WordBytes(uint cell)
        {
            scratch.Clear();
            scratch.AddLittleEndian(cell, 4);
            return scratch.Content;
        }

        /// <summary>False past a limit.</summary>
        protected abstract bool AddChildTables();

        protected abstract void CodeExceptionCount(EntropyTable entropy);

        /// <summary>PAIR-KEY.</summary>
        protected abstract void CodeCounterparts(int[] keyLanes);

        /// <summary>CODE-UNWRAP.</summary>
        protected abstract void Unwrap();

        /// <summary>Whether all very calm lanes are unchanged.</summary>
        protected abstract bool CodeSettled(EntropyTable entropy);

        /// <summary>Whether a calm lane is unchanged.</summary>
        protected abstract bool CodeUnchanged(Lane lane, EntropyTable entropy);

        /// <summary>CODE-CELL. Returns the symbol.</summary>
        protected abstract int CodeCell(Lane lane, EntropyTable entropy, bool fresh, uint before,
                                        uint prediction, ref uint value);

        /// <summary>TEXT-MODE. `entropy` is null if the text is a literal with no mode.</summary>
        protected abstract TextMode CodeText(Lane lane, int row, Bytes before,
                                             EntropyTable entropy);

        /// <summary>Gives a held text lane the baseline's texts.</summary>
        protected abstract void HoldTexts(Lane lane);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private static byte ClassOf(int symbol)
        {
            if (symbol <= Symbol.LongestResidual) return (byte)(symbol + 1);
            if (symbol == Symbol.Hold) return 0;
            const byte OfConstant = 1, OfLiteralOrMemory = 33;
            return symbol < Symbol.Literal ? OfConstant : OfLiteralOrMemory;
        }

        /// <summary>Which of none, half and all of the carried trend came nearest.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private static byte BestChoice(uint trend, uint carried)
        {
            uint none = Cell.Abs(trend), half = Cell.Abs(trend - (uint)((int)carried >> 1));
            uint all = Cell.Abs(trend - carried);
            if (none <= half && none <= all) return 0;
            return (byte)(half <= all ? 1 : 2);
        }

        private void CodeChildTable(Table child, int parent) => CodeTable(
            child, baselineTables[parent]?.Children[child.ChildIndex], finalPaces[parent]);

        private void CodeTable(Table coded, Table against, Pace startingPace)
        {
            table = coded;
            old = against;
            pace = startingPace;
            Node node = table.Node;
            frame.ResetHistory(table);
            pairing.PairByPosition(table, old);
            if (old != null && table.Child?.KeyLanes.Length > 0)
            {
                CodeCounterparts(table.Child.KeyLanes);
            }
            if (old != null) Unwrap();

            bool paired = pairing.PairsEveryRow(table);
            bool settled = paired && HasVeryCalmLane() && CodeSettled(NodeTable(Context.Settled));
            for (int i = 0; i < node.Order.Length && !failed; i++)
            {
                Lane lane = node.Lanes[node.Order[i]];
                int pastCalm = paired ? old.Calm[lane.Index] : 0;
                bool unchanged = CodeLane(lane, pastCalm, settled) && paired;
                int mostCalm = lane.IsText ? VeryCalm - 1 : VeryCalm;
                table.Calm[lane.Index] = (byte)(unchanged ? Math.Min(pastCalm + 1, mostCalm) : 0);
                if (lane.Index == node.Clock) ReadClock(lane.Index);
            }
            Arrays.Reserve(ref baselineTables, table.Index + 1);
            Arrays.Reserve(ref finalPaces, table.Index + 1);
            baselineTables[table.Index] = old;
            finalPaces[table.Index] = pace;
        }

        private bool HasVeryCalmLane()
        {
            for (int lane = 0; lane < table.Node.Lanes.Length; lane++)
            {
                if (IsVeryCalm(lane)) return true;
            }
            return false;
        }

        private void ReadClock(int lane)
        {
            pace = Counterpart(0) == Pairing.None
                       ? default(Pace)
                       : Pace.OfClock(table.Cells[lane],
                                      old.Cells[old.Start(Counterpart(0)) + lane], old);
            table.Elapsed = pace.Elapsed;
        }

        /// <summary>
        /// True if no value differs from the baseline's, and every text is the same.
        /// </summary>
        private bool CodeLane(Lane lane, int pastCalm, bool settled)
        {
            bool held = settled && pastCalm == VeryCalm;
            if (!held && pastCalm >= Calm)
            {
                int context = pastCalm == VeryCalm ? Context.VeryCalm : Context.Calm;
                held = CodeUnchanged(lane, model.Table(lane.ContextMap, context));
            }
            bool unchanged = held;
            if (held)
                HoldCells(lane.Index);
            else
                unchanged = CodeCells(lane);
            if (!lane.IsText || !CountTexts(lane)) return unchanged;
            if (held)
                HoldTexts(lane);
            else
                unchanged &= CodeTexts(lane);
            return unchanged;
        }

        private void HoldCells(int lane)
        {
            for (int row = 0; row < table.Rows; row++)
            {
                table.Cells[table.Start(row) + lane] =
                    old.Cells[old.Start(Counterpart(row)) + lane];
            }
        }

        private bool CodeCells(Lane lane)
        {
            uint[] cells = table.Cells;
            CellState[] states = table.States;
            int index = lane.Index, columns = table.Node.Columns, lanes = table.Node.Lanes.Length;
            bool unchanged = true;
            for (int row = 0, at = 0; row < table.Rows; row++, at += columns)
            {
                int oldRow = Counterpart(row), state = row * lanes + index;
                uint before = oldRow == Pairing.None ? 0 : old.Cells[oldRow * columns + index];
                bool open = lane.Gate.IsOpen(cells, at);
                bool fresh =
                    oldRow == Pairing.None
                    || lane.Gate.Bits(cells, at) != lane.Gate.Bits(old.Cells, oldRow * columns);
                uint value = open ? cells[at + index] : 0;
                if (!fresh)
                {
                    CellState past = old.States[oldRow * lanes + index];
                    double carried = (int)past.Trend * pace.Ratio;
                    if (open)
                    {
                        Predictor predictor = lane.Predictor;
                        double change = carried * predictor.Trend[past.Choice];
                        if (predictor.Sibling >= 0)
                        {
                            change = AddSibling(change, predictor, at, oldRow);
                        }
                        uint prediction = (predictor.FromZero ? 0 : before) + Real.ToCell(change);
                        int context =
                            CellContext(lane.Context, past.Class, row * lanes, oldRow * lanes);
                        EntropyTable entropy = model.Table(lane.ContextMap, context);
                        int symbol = CodeCell(lane, entropy, false, before, prediction, ref value);
                        states[state].Class = ClassOf(symbol);
                    }
                    states[state].Trend = value - before;
                    if (value != before)
                    {
                        states[state].Choice = BestChoice(value - before, Real.ToCell(carried));
                    }
                }
                else if (open)
                {
                    EntropyTable entropy = model.Table(lane.ContextMap, Context.Fresh);
                    CodeCell(lane, entropy, true, before, 0, ref value);
                    states[state].Class = CellState.FreshClass;
                }
                cells[at + index] = value;
                unchanged &= value == before;
            }
            return unchanged;
        }

        /// <summary>CODE-PREDICT.</summary>
        private double AddSibling(double change, Predictor predictor, int at, int oldRow)
        {
            int sibling = predictor.Sibling;
            uint now = table.Cells[at + sibling];
            uint then = predictor.FromZero ? 0 : old.Cells[old.Start(oldRow) + sibling];
            uint trend = old.States[oldRow * old.Node.Lanes.Length + sibling].Trend;
            change = change + (int)trend * (predictor.SiblingTrend * pace.Ratio);
            return change
                   + ((int)(now - then) * predictor.SiblingChange
                      + (int)(now + then) * (predictor.SiblingRate * pace.Elapsed));
        }

        /// <summary>
        /// CODE-CONTEXT, given where the states of the row and its counterpart start.
        /// </summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private int CellContext(ContextMix mix, int own, int states, int oldStates)
        {
            if (own == CellState.FreshClass) return Context.WasFresh;
            int near = mix.Near < 0 ? own : table.States[states + mix.Near].Class;
            int nearPast = mix.Near < 0 ? own : old.States[oldStates + mix.Near].Class;
            int far = mix.Far < 0 ? own : table.States[states + mix.Far].Class;
            int sum = own * mix.OwnWeight + near * mix.NearWeight + nearPast * mix.NearPastWeight
                      + far * mix.FarWeight + mix.Bias;
            int level = sum < 0 ? 0 : Math.Min(sum >> 3, 31);
            return 4 * level + (own == 0 ? 2 : 0) + (near == 0 ? 1 : 0);
        }

        /// <summary>False, and the frame fails, past the limit on texts.</summary>
        private bool CountTexts(Lane lane)
        {
            for (int row = 0; row < table.Rows; row++)
            {
                textBytes += table.Cells[table.Start(row) + lane.Index];
            }
            failed |= textBytes > Limits.TextBytes;
            return !failed;
        }

        private bool CodeTexts(Lane lane)
        {
            bool hasModes = baseline != null || lane.Dictionary.Length > 0, allSame = true;
            for (int row = 0; row < table.Rows && !failed; row++)
            {
                uint length = table.Cells[table.Start(row) + lane.Index];
                if (length == 0) continue;
                Bytes before = OldText(lane, row);
                int context =
                    length == before.Length ? Context.TextOfSameLength : Context.TextOfOtherLength;
                EntropyTable entropy = hasModes ? model.Table(lane.ContextMap, context) : null;
                allSame &= CodeText(lane, row, before, entropy) == TextMode.Same;
            }
            return allSame;
        }
    }
}
