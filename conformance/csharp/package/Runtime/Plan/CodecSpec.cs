namespace Tightwire
{
    internal enum CodecKind
    {
        Exact,
        Fixed,
        Grid,
        Integer,
        Minifloat,
        Constant,
        Common,
        CommonText,
        Cell,
        SmallestThree,
        DroppedW,
        Euler,
        OneAxis,
    }

    internal enum NumberType
    {
        F32,
        F64,
        I32,
        U32,
        I64,
        U64
    }

    /// <summary>A codec's parameters, as the plan gives them.</summary>
    internal sealed class CodecSpec
    {
        public readonly CodecKind Kind;
        public readonly NumberType Type;
        public readonly int ValueColumn, ValueCells, CodeColumn, CodeCells;
        public readonly Flag Gate;
        public readonly bool Clamp;
        public readonly double Step, InverseStep, Bound, Low, High, Turn;
        public readonly ulong IntegerStep, IntegerLow, IntegerHigh, FirstCode;
        public readonly uint CodeLimit;
        public readonly int Axis;
        public readonly FloatFormat Format;
        public readonly uint[] Constants;
        public readonly Bytes Text;
        public readonly OptionalPart[] OptionalParts;
        public readonly int TextColumn;

        /// <summary>The cells that one number of the type takes.</summary>
        public readonly int TypeCells;

        public CodecSpec(ProtoMessage message)
        {
            message.CheckName(1);
            Kind = (CodecKind)message.Enum(2, (int)CodecKind.OneAxis);
            Type = (NumberType)message.Enum(3, (int)NumberType.U64);
            ValueColumn = message.Index(4);
            ValueCells = message.Index(5);
            CodeColumn = message.Index(6);
            CodeCells = message.Index(7);
            Gate = new Flag(message.Message(8));
            Clamp = message.Bool(9);
            Step = message.Double(10);
            InverseStep = message.Double(11);
            Bound = message.Double(12);
            Low = message.Double(13);
            High = message.Double(14);
            Turn = message.Double(15);
            IntegerStep = message.UInt64(16);
            IntegerLow = message.UInt64(17);
            IntegerHigh = message.UInt64(18);
            FirstCode = message.UInt64(19);
            CodeLimit = message.UInt32(20);
            Axis = message.Index(21);
            Format = new FloatFormat(message.Message(22));
            Constants = message.PackedUInt32(23);
            Text = message.Delimited(24);
            OptionalParts = message.Messages(25, part => new OptionalPart(part));
            TextColumn = message.Index(26);
            message.Double(27); // For tools, and only checked.
            TypeCells = Type == NumberType.F64 || Type >= NumberType.I64 ? 2 : 1;
        }

        public bool IsReal => Type <= NumberType.F64;

        public bool IsQuaternion => Kind >= CodecKind.SmallestThree;
    }

    internal sealed class FloatFormat
    {
        public readonly bool HasSign, HasZero, HasInfinity;
        public readonly int ExponentBits, MantissaBits, Bias;

        public FloatFormat(ProtoMessage message)
        {
            HasSign = message.Bool(1);
            ExponentBits = message.Index(2);
            MantissaBits = message.Index(3);
            Bias = message.SInt32(4);
            HasZero = message.Bool(5);
            HasInfinity = message.Bool(6);
        }
    }

    /// <summary>A part of a quaternion that may be absent, and what the game then reads.</summary>
    internal sealed class OptionalPart
    {
        public readonly Flag Present;
        public readonly int Part;
        public readonly ulong DefaultBits;

        public OptionalPart(ProtoMessage message)
        {
            Present = new Flag(message.Message(1));
            Part = message.Index(2);
            DefaultBits = message.UInt64(3);
        }
    }
}
