using System;

namespace Tightwire
{
    /// <summary>
    /// A column that is predicted and entropy-coded. Optional numbers are -1 if absent.
    /// </summary>
    internal sealed class Lane
    {
        public readonly int Index;
        public readonly int Width;
        public readonly uint Low;
        public readonly Flag Gate;
        public readonly uint Period;
        public readonly int TextColumn;
        public readonly Bytes[] Dictionary;
        public readonly bool Recall;
        public readonly Predictor Predictor;
        public readonly ContextMix Context;
        public readonly int ContextMap;
        public readonly uint[] Constants;

        public Lane(ProtoMessage message, int index)
        {
            Index = index;
            message.CheckName(1);
            Width = message.OptionalIndex(2);
            Low = message.UInt32(3);
            Gate = new Flag(message.Message(4));
            Period = message.UInt32(5);
            TextColumn = message.OptionalIndex(6);
            Dictionary = message.Repeated(7, entry => entry);
            Recall = message.Bool(8);
            Predictor = new Predictor(message.Message(9));
            Context = new ContextMix(message.Message(10));
            ContextMap = message.Index(11);
            Constants = message.PackedUInt32(12);
            message.Bool(13); // For tools, and only checked.
            message.Bool(14);
        }

        public bool IsText => TextColumn >= 0;
    }

    internal sealed class Predictor
    {
        public readonly bool FromZero;
        public readonly double[] Trend;
        public readonly int Sibling;
        public readonly double SiblingChange;
        public readonly double SiblingTrend;
        public readonly double SiblingRate;

        public Predictor(ProtoMessage message)
        {
            FromZero = message.Bool(1);
            Trend = Array.ConvertAll(message.PackedFixed64(2), Real.FromBits);
            if (Trend.Length == 0) Trend = new double[3];
            Sibling = message.OptionalIndex(3);
            SiblingChange = message.Double(4);
            SiblingTrend = message.Double(5);
            SiblingRate = message.Double(6);
        }
    }

    internal sealed class ContextMix
    {
        public readonly int Near;
        public readonly int Far;
        public readonly int OwnWeight;
        public readonly int NearWeight;
        public readonly int FarWeight;
        public readonly int NearPastWeight;
        public readonly int Bias;

        public ContextMix(ProtoMessage message)
        {
            Near = message.OptionalIndex(1);
            Far = message.OptionalIndex(2);
            OwnWeight = message.SInt32(3);
            NearWeight = message.SInt32(4);
            FarWeight = message.SInt32(5);
            NearPastWeight = message.SInt32(6);
            Bias = message.SInt32(7);
        }
    }
}
