namespace Tightwire
{
    internal sealed class ExactCodec : Codec
    {
        public ExactCodec(CodecSpec spec) : base(spec)
        {
        }

        public override bool Quantize(uint[] cells, int value, int code)
        {
            for (int i = 0; i < Spec.ValueCells; i++) cells[code + i] = cells[value + i];
            return true;
        }

        public override void Restore(uint[] cells, int value, int code)
        {
            for (int i = 0; i < Spec.ValueCells; i++) cells[value + i] = cells[code + i];
        }
    }

    internal class ConstantCodec : Codec
    {
        public ConstantCodec(CodecSpec spec) : base(spec)
        {
        }

        public override bool Quantize(uint[] cells, int value,
                                      int code) => Spec.Clamp || IsConstant(cells, value);

        public override void Restore(uint[] cells, int value, int code)
        {
            for (int i = 0; i < Spec.ValueCells; i++) cells[value + i] = Spec.Constants[i];
        }

        protected bool IsConstant(uint[] cells, int value)
        {
            for (int i = 0; i < Spec.ValueCells; i++)
            {
                if (cells[value + i] != Spec.Constants[i]) return false;
            }
            return true;
        }
    }

    /// <summary>Says whether the value is the constant. Another codec carries it if not.</summary>
    internal sealed class CommonCodec : ConstantCodec
    {
        public CommonCodec(CodecSpec spec) : base(spec)
        {
        }

        public override bool Quantize(uint[] cells, int value, int code)
        {
            cells[code] = IsConstant(cells, value) ? 0u : 1u;
            return true;
        }

        public override void Restore(uint[] cells, int value, int code)
        {
            if (cells[code] == 0) base.Restore(cells, value, code);
        }
    }

    /// <summary>Works only on rows, because a text's bytes are in the frame.</summary>
    internal sealed class CommonTextCodec : Codec
    {
        public CommonTextCodec(CodecSpec spec) : base(spec)
        {
        }

        public override bool Quantize(uint[] cells, int value, int code) => true;

        public override void Restore(uint[] cells, int value, int code)
        {
        }

        public override bool QuantizeRow(Frame frame, uint[] cells, int at)
        {
            bool isCommon =
                frame.Text(cells, at, Spec.ValueColumn, Spec.TextColumn).SameAs(Spec.Text);
            cells[at + Spec.CodeColumn] = isCommon ? 0u : 1u;
            if (isCommon) cells[at + Spec.ValueColumn] = 0;
            return true;
        }

        public override bool RestoreRow(uint[] cells, int at)
        {
            if (cells[at + Spec.CodeColumn] != 0 || !Spec.Gate.IsOpen(cells, at)) return false;
            cells[at + Spec.ValueColumn] = (uint)Spec.Text.Length;
            cells[at + Spec.TextColumn] = Frame.TextInPlan(Spec.Text);
            return true;
        }
    }

    /// <summary>Joins small numbers as the digits of one.</summary>
    internal sealed class CellCodec : Codec
    {
        public CellCodec(CodecSpec spec) : base(spec)
        {
        }

        public override bool Quantize(uint[] cells, int value, int code)
        {
            uint joined = 0;
            for (int i = Spec.ValueCells - 1; i >= 0; i--)
            {
                joined = joined * Size(i) + (cells[value + i] - Low(i));
            }
            cells[code] = joined;
            return true;
        }

        public override void Restore(uint[] cells, int value, int code)
        {
            uint joined = cells[code];
            for (int i = 0; i < Spec.ValueCells; i++)
            {
                cells[value + i] = joined % Size(i) + Low(i);
                joined /= Size(i);
            }
        }

        private uint Low(int digit) => Spec.Constants[2 * digit];

        private uint Size(int digit) => Spec.Constants[2 * digit + 1];
    }
}
